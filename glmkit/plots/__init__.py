"""Plots of models and of data. Each draws on `ax`, or on a new figure, and returns its Axes."""

from glmkit.plots.agreement import calibration, observed_vs_predicted
from glmkit.plots.classification import confusion_matrix, decision_curve, roc
from glmkit.plots.diagnostics import residual_diagnostics
from glmkit.plots.effects import effect
from glmkit.plots.exploring import class_histograms, histogram, scatter_panels
from glmkit.plots.fitted import decision_regions, fitted_curve
from glmkit.plots.forest import coefficient_forest
from glmkit.plots.learning import learning_curves
from glmkit.plots.searches import lasso_path, selection_path, stability

__all__ = [
    "calibration",
    "class_histograms",
    "coefficient_forest",
    "confusion_matrix",
    "decision_curve",
    "decision_regions",
    "effect",
    "fitted_curve",
    "histogram",
    "lasso_path",
    "learning_curves",
    "observed_vs_predicted",
    "residual_diagnostics",
    "roc",
    "scatter_panels",
    "selection_path",
    "stability",
]
