"""`Drag` and `Lift`, from coefficients and a shape's projected areas."""
