"""The package randomForest."""
