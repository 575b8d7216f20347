"""Reference values: guaranteed digits for closed forms, and numerical methods with their errors."""
