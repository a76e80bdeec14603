"""Numbers only: estimators, encoders and metrics. Nothing here knows of a Doc."""
