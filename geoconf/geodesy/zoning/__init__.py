"""How points and regions lie among the zones of a polygon layer."""
