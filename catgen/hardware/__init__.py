"""What is known of the chips: their types, architectures and rates."""
