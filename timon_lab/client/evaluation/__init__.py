"""`lab.skills.evaluate`: how well a description gets a skill read when it should be, and only then."""
