from timon_lab.daemon.preferences.operations import PreferenceOperations

from .parts import Groups

GROUPS: Groups = {
    PreferenceOperations: lambda parts: PreferenceOperations(parts.around.store, parts.around.events),
}
