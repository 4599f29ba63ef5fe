"""How well a model predicts some rows."""
