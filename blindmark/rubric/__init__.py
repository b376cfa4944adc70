"""What a reader is asked: a module for each kind of criterion, and the rubrics made of them."""
