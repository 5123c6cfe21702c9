"""Every regressor and classifier of scikit-learn, small and seeded."""

import inspect

from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import all_estimators, get_tags

SMALL_PARAMS = {"n_estimators": 3, "max_iter": 20, "n_components": 1, "max_subpopulation": 50}
SMALL_PARAMS |= {"random_state": 0, "min_samples_leaf": 3, "radius": 100.0, "reg_param": 0.1}


def create_estimator(estimator_class, kind):
    inner = LogisticRegression() if kind == "classifier" else Ridge()
    tree = (DecisionTreeClassifier if kind == "classifier" else DecisionTreeRegressor)(max_depth=2)
    parameters = inspect.signature(estimator_class).parameters
    required = {"estimator": inner, "estimators": [("linear", inner), ("tree", tree)]}
    required = {
        name: value
        for name, value in required.items()
        if name in parameters
        and (parameters[name].default is inspect.Parameter.empty or "Self" in str(estimator_class))
    }
    small = {name: value for name, value in SMALL_PARAMS.items() if name in parameters}
    if "Orthogonal" in estimator_class.__name__:  # where max_iter counts features
        small.pop("max_iter", None)
    model = estimator_class(**required, **small)
    seeds = [name for name in model.get_params() if name.endswith("__random_state")]
    return model.set_params(**dict.fromkeys(seeds, 0))


def list_estimators():
    """Those that take one response and several features, and the usual meta-estimators."""
    models = [
        create_estimator(estimator_class, kind)
        for kind in ("regressor", "classifier")
        for _, estimator_class in all_estimators(kind)
    ]
    models = [
        model
        for model in models
        if get_tags(model).target_tags.single_output and get_tags(model).input_tags.two_d_array
    ]
    scaler = ColumnTransformer([("scale", StandardScaler(), [0, 1])])
    return [
        *models,
        make_pipeline(scaler, Ridge()),
        GridSearchCV(LogisticRegression(), {"C": [0.1, 10]}, cv=2),
        RandomizedSearchCV(Ridge(), {"alpha": [0.1, 1, 10]}, n_iter=2, cv=2, random_state=0),
    ]
