from .parts import Groups

GROUPS: Groups = {}
