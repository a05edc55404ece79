-- Where narrow lines lie in the BPT diagram: star_forming, composite, seyfert or liner. The [S II] ratio may be NULL.
create or replace macro bpt_region(log_nii_halpha, log_oiii_hbeta, log_sii_halpha) as
case
    when log_nii_halpha + log_oiii_hbeta is null then null
    when log_oiii_hbeta < bpt_kauffmann(log_nii_halpha) then 'star_forming'
    when log_oiii_hbeta < bpt_kewley(log_nii_halpha) then 'composite'
    -- Kewley et al. 2006, or without [S II], Schawinski et al. 2007. The first line begins at 0.17.
    when log_oiii_hbeta > greatest(0.17, coalesce(1.89 * log_sii_halpha + 0.76, 1.05 * log_nii_halpha + 0.45)) then 'seyfert'
    else 'liner'
end;
