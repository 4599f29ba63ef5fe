"""Which rows docs/benchmarks.md shows, and what it says of those that fall short."""

CHARTED = {
    f"search/{name}"
    for name in [
        "freMTPL2freq",
        "binomial-null",
        "gaussian-null",
        "spambase",
        "caravan-whole",
        "ames",
        "attrition",
        "mlc_churn",
        "wa_churn",
        "mushroom",
        "fertility",
        "bike_hour",
        "quality",
    ]
}

# For each case, its work in a user's words.
HEADLINES = {
    "fit/million": "One logistic fit, 1,000,000 × 50",
    "selection/best-of-12": "The best subset, 2,000 × 12",
    "selection/validate-5000": "One resample of a search's `validate`, 5,000 × 30",
    "feature/impute@10": "A fit over 20 imputations, 8,000 × 9",
    "corner/impute-binomial": "A search over 20 imputations, 5,000 × 15",
    "corner/impute-large": "The same, 200,000 × 30",
    "feature/survey@10": "A fit with sampling weights and clusters, 120,000 × 18",
    "feature/lasso@10": "The cross-validated lasso, 30,000 × 45",
    "feature/average@1": "Model averaging, 700 × 10",
    "feature/ordinal@10": "An ordinal search, 22,000 × 12",
    "feature/contrast@1": "Pairwise odds ratios, 9,000 × 8",
    "feature/describe@10": "Table 1, 70,000 × 20",
    "cli/fit": "`glmkit fit` on 100 MB of CSV, from start to exit",
    "dask/dask-glm": "One logistic fit on Dask, 2,000,000 × 20",
    "dask/parquet-binomial": "A logistic search on Dask, 20,000,000 × 20 of Parquet",
}

# For the cases that a pattern finds, a name for their work and the cause. The first match counts.
SHORTFALLS = {
    "search/spambase": (
        "The search of spambase",
        "Its columns have such heavy tails that about 15 candidates a step must be refitted.",
    ),
    "search/caravan": (
        "The search of ticdata",
        "About 45 factors have a level with no events, and such a refit must run to its end.",
    ),
    "search/shuttle": (
        "The search of Shuttle",
        "Extreme outliers leave most candidates with no bound, so they are refitted.",
    ),
    "search/(attrition|.*churn)": (
        "Short searches of factors",
        "A step takes 2 to 3 ms, and about half of that is the fixed cost of small NumPy calls.",
    ),
    "search/mushroom": (
        "The search of mushroom",
        "Its model separates, so glmkit ends with a fit by Firth's method, which R does not make.",
    ),
    "search/gaussian-backward": (
        "A backward search by least squares, against leaps",
        "The whole call takes 14 ms, which includes checking the columns.",
    ),
    "search/ames": (
        "The search of ames",
        "Each of 54 steps solves for up to 276 columns. Updating would need a second search.",
    ),
    "dask/parquet-binomial": (
        "A logistic search of Parquet on Dask, against version 0.1.0",
        "It reads the files 13 times, and most of each reading is Dask's decoding.",
    ),
    "read/small|fit/birthwt": (
        "A small file, or one small fit",
        "Checking the input takes a few milliseconds, whatever its size.",
    ),
    "^read/": (
        "Reading 100 MB of CSV, against pandas",
        "Every cell is first parsed as text, so that leading zeros and stray words are seen.",
    ),
    "read-(xls|ods)": (
        "Reading xls and ods, against pandas",
        "Each cell becomes text in Python, and then passes the same checks as a CSV file's.",
    ),
    "read-(dta|sav|xpt|rds)": (
        "Reading the files of statistics packages",
        "glmkit reads through pyreadstat or rdata, and then sorts out labels and missing codes.",
    ),
    "lasso-fixed": (
        "The lasso at one strength, against glmnet",
        "glmkit follows the path down to that strength, and records where each term enters.",
    ),
    "feature/evaluate": (
        "`evaluate`, against pROC",
        "glmkit gives intervals for a dozen measures, and pROC for one.",
    ),
    "feature/tweedie@": (
        "A Tweedie fit, against R's `glm`",
        "glmkit also sums the series of the likelihood, for an AIC that R leaves out.",
    ),
    "lasso-wide": (
        "The lasso on wide data",
        "Its peers run compiled loops. glmkit takes Newton steps from Python, at each strength.",
    ),
    "gradient-descent": (
        "Gradient descent, against a plain loop",
        "glmkit ends with the checks of a full fit.",
    ),
    "model/curves": (
        "ROC and calibration plots",
        "glmkit asks matplotlib for a constrained layout, so that no label is cut off.",
    ),
}
