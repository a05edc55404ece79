"""Reading results back, for figures, the report and exports."""
