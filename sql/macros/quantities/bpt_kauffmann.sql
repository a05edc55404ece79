-- The largest log [O III]/Hbeta of pure star formation (Kauffmann et al. 2003), at a log [N II]/Halpha.
create or replace macro bpt_kauffmann(log_nii_halpha) as 0.61 / least(log_nii_halpha - 0.05, -1e-6) + 1.3;
