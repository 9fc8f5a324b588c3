"""What the interpreter works on: values, the heap, frames and the budget."""
