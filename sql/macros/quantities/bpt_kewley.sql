-- The largest log [O III]/Hbeta that any starburst can have (Kewley et al. 2001), at a log [N II]/Halpha.
create or replace macro bpt_kewley(log_nii_halpha) as 0.61 / least(log_nii_halpha - 0.47, -1e-6) + 1.19;
