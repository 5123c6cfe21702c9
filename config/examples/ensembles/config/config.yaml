# A tree, bagging and forests, by the features tried at each split and the signal-to-noise ratio.
studies:
  ensembles:
    target: friedman
    inputs: {kind: uniform, low: 0, high: 1}
    snr: [0.25, 1, 8]
    at: {random: 100}
    n_train: 100
    dimensions: 10
    replicates: 60
    estimators:
      tree: {class: sklearn.tree.DecisionTreeRegressor}
      bagging:
        class: sklearn.ensemble.BaggingRegressor
        params: {estimator: {class: sklearn.tree.DecisionTreeRegressor}, n_estimators: 30}
      forest:
        class: sklearn.ensemble.RandomForestRegressor
        params: {n_estimators: 30, max_features: [1, 2, 4, 7, 10]}
