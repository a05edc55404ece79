-- Why a broad line's width is in doubt, from columns of emission_lines; NULL if it is not.
create or replace macro line_doubt(absorbed_share, chi2_reduced) as
case when absorbed_share > 0.3 then 'absorbed_line' when chi2_reduced > 10 then 'poor_fit' end;
