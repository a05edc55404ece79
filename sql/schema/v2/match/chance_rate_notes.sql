alter table cross_matches add column chance_rate_note varchar; -- Why chance_rate is NULL
