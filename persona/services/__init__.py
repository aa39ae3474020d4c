"""What an owner can do, with a module for each subject. A service returns values, and never prints or asks."""
