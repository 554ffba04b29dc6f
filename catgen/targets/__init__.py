"""What is made of a plan: the CATLASS project, its host sample and its operator library."""
