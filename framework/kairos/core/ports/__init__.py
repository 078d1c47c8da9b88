"""What passes between the core and the world. Drivers import nothing else of the core."""
