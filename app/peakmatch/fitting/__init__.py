"""Label heads and their calibration, in numpy alone: training and the server both fit them."""
