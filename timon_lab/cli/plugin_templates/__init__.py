"""What `timon plugin new` copies. `my-plugin` stands for the ID of the new plugin."""
