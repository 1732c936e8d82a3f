"""What runs in a kernel: the widget, and a turn as a cell's output."""
