"""What the families that run on MuJoCo share."""
