"""The verbs, and the classes that users hold."""
