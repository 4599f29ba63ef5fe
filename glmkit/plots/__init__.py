"""Plots of models and of data. Each draws on `ax`, or on a new figure, and returns its Axes."""

from glmkit.plots.agreement import observed_vs_predicted
from glmkit.plots.benefit import decision_curve
from glmkit.plots.classification import confusion_matrix, roc
from glmkit.plots.curve import fitted_curve
from glmkit.plots.diagnostics import residual_diagnostics
from glmkit.plots.effects import effect
from glmkit.plots.forest import coefficient_forest
from glmkit.plots.histograms import class_histograms, histogram
from glmkit.plots.inclusion import stability
from glmkit.plots.learning import learning_curves
from glmkit.plots.path import selection_path
from glmkit.plots.regions import decision_regions
from glmkit.plots.reliability import calibration
from glmkit.plots.scatter import scatter_panels
from glmkit.plots.strengths import lasso_path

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
