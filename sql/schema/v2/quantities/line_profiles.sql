alter table measured_lines add column kind varchar; -- broad, narrow or iron
alter table measured_lines add column wavelength_aa double; -- Rest wavelength of the line, in vacuum [Angstrom]
alter table measured_lines add column peak_shift_km_s double; -- Velocity of the peak, relative to the redshift [km/s]
alter table measured_lines add column peak_shift_err_km_s double; -- One-sigma error of peak_shift_km_s [km/s]
alter table measured_lines add column median_shift_km_s double; -- Velocity that has half of the flux on each side [km/s]
alter table measured_lines add column median_shift_err_km_s double; -- One-sigma error of median_shift_km_s [km/s]
alter table measured_lines add column observed_dispersion_km_s double; -- Square root of the profile's second moment, with the instrument's [km/s]
alter table measured_lines add column observed_dispersion_err_km_s double; -- One-sigma error of observed_dispersion_km_s [km/s]
alter table measured_lines add column observed_w80_km_s double; -- Width that holds 80% of the flux, with the instrument's [km/s]
alter table measured_lines add column observed_w80_err_km_s double; -- One-sigma error of observed_w80_km_s [km/s]
alter table measured_lines add column wing_share double; -- Share of a narrow line's flux in its wider Gaussian; NULL if no wing is seen
alter table measured_lines add column wing_shift_km_s double; -- Velocity of that wing, relative to the core; negative is blue [km/s]
alter table measured_lines add column wing_fwhm_km_s double; -- Full width at half maximum of that wing, with the instrument's [km/s]
alter table measured_lines add column absorbed_share double; -- Share of a broad line's flux that lies in absorption troughs, which are left out of the fit

update measured_lines set
    kind = case when line = 'oiii' then 'narrow' else 'broad' end,
    wavelength_aa = case line when 'mgii' then 2799.94 when 'hbeta' then 4862.68 when 'oiii' then 5008.24 else 6564.61 end;

alter table measured_hosts add column version integer; -- Version of the measurements; NULL for those of agndb 0.1.0
alter table measured_hosts add column stars_shift_km_s double; -- Velocity of the stars, relative to the redshift; NULL if their lines are not seen [km/s]
alter table measured_hosts add column stars_shift_err_km_s double; -- One-sigma error of stars_shift_km_s [km/s]
alter table measured_hosts add column is_type_1 boolean; -- Whether the spectrum shows a broad line of an AGN
alter table measured_hosts add column better_z double; -- A far different redshift that fits the spectrum much better; NULL if there is none
alter table measured_hosts add column starlight float[]; -- Parameters of the starlight under the lines, from which figures draw it

update measured_hosts set is_type_1 = measure_key in (
    select measure_key from measured_lines where kind = 'broad' and status in ('ok', 'truncated')
);

-- One row per measurement of a spectrum and fitted window: the model, from which figures draw it.
create table measured_windows (
    measure_key ubigint not null, -- Hash of the spectrum, its redshift and extinction, and its decomposition
    name varchar not null, -- The window's name in the list of lines
    title varchar not null, -- Its main line, as figures write it
    start_aa float not null, -- Its blue end, at rest [Angstrom]
    stop_aa float not null, -- Its red end, at rest [Angstrom]
    centre_aa float not null, -- The rest wavelength from which its velocities count [Angstrom]
    is_host_subtracted boolean not null, -- Whether the starlight was subtracted before the fit
    level float not null, -- The power law at centre_aa [1e-17 erg/s/cm2/Angstrom]
    slope float not null, -- The power law's index
    gaussians float[] not null, -- Four numbers for each Gaussian: its part of the model, its velocity, its sigma and its area
    ignored_aa float[] not null -- The two ends of each stretch of rest wavelengths that the fit left out [Angstrom]
);
