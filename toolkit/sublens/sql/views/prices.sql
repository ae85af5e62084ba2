create or replace view main.prices as
select model, valid_from, valid_until, input, output, cache_write_5m, cache_write_1h, cache_read, web_search,
       fast_factor, us_factor, long_prompt_tokens, long_input_factor, long_output_factor, discount, source
from _derived.prices;

comment on view prices is 'One row per model and period with one price, in US dollars per million tokens.';
comment on column prices.model is 'The name that a model''s Anthropic, Bedrock and Vertex ids share.';
comment on column prices.valid_from is 'Start of the period.';
comment on column prices.valid_until is 'End of the period, not included.';
comment on column prices.input is 'Input that is not cached.';
comment on column prices.output is 'Output, thinking included.';
comment on column prices.cache_write_5m is 'Writes to the five-minute cache.';
comment on column prices.cache_write_1h is 'Writes to the one-hour cache.';
comment on column prices.cache_read is 'Cache reads.';
comment on column prices.web_search is 'US dollars per search.';
comment on column prices.fast_factor is 'Multiplies token prices in fast mode.';
comment on column prices.us_factor is 'Multiplies token prices for US-only inference.';
comment on column prices.long_prompt_tokens is 'Above this size of prompt, the long factors apply to the whole request.';
comment on column prices.long_input_factor is 'Multiplies input and cache prices for a long prompt.';
comment on column prices.long_output_factor is 'Multiplies the output price for a long prompt.';
comment on column prices.discount is 'The share that the user''s prices.toml takes off everything.';
comment on column prices.source is 'Where the price comes from.';
