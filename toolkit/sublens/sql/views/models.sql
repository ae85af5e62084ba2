create or replace view main.models as
select m.model, m.family, m.price_key as name, u.first_used_at, u.last_used_at,
       p.input as input_price, p.output as output_price, p.cache_read as cache_read_price,
       p.cache_write_5m as cache_write_5m_price, p.cache_write_1h as cache_write_1h_price
from _derived.models m
join (select model, min(started_at) as first_used_at, max(started_at) as last_used_at from _facts.turns group by model) u
    using (model)
left join _derived.prices p on p.model = m.price_key and p.valid_from <= now() and now() < p.valid_until;

comment on view models is 'One row per model id seen, with its current prices in US dollars per million tokens.';
comment on column models.model is 'The id as the API gave it.';
comment on column models.family is 'opus, sonnet, haiku, fable or mythos.';
comment on column models.name is 'The id without provider and date: its row in prices.';
comment on column models.first_used_at is 'Its first turn.';
comment on column models.last_used_at is 'Its last turn.';
comment on column models.input_price is 'Input that is not cached. NULL where the price is unknown.';
comment on column models.output_price is 'Output.';
comment on column models.cache_read_price is 'Cache reads.';
comment on column models.cache_write_5m_price is 'Five-minute cache writes.';
comment on column models.cache_write_1h_price is 'One-hour cache writes.';
