from . import agents, memory, prompt, reads, skills, toolservers, vault

SCRIPT = "".join(each.SCRIPT for each in (agents, memory, prompt, reads, skills, toolservers, vault))
