"""What every store must do, and what a cluster must survive."""
