-- The error of the log of two lines' ratio. Each is a struct with a flux and an error.
create or replace macro log_ratio_error(upper_line, lower_line) as
sqrt(log_error(upper_line.flux, upper_line.error) ** 2 + log_error(lower_line.flux, lower_line.error) ** 2);
