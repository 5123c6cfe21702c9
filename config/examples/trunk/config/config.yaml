# Trunk's problem: every feature helps the Bayes classifier, and yet the fits get worse.
studies:
  trunk:
    classes: {means: "trunk.py:means"}
    n_train: 20
    dimensions: [1, 5, 20, 100, 500]
    replicates: 400
    estimators:
      knn: {k: 5}
      nearest_mean: {class: sklearn.neighbors.NearestCentroid}
      LDA: {class: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}
      naive_Bayes: {class: sklearn.naive_bayes.GaussianNB}
      logistic: {class: sklearn.linear_model.LogisticRegression}
