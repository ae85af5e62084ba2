-- The one definition of cost. With a model's name, it prices every turn as if that model had answered.
create or replace macro _derived.turns_priced_as(other_model) as table
with counted as (
    select *, coalesce(cache_write_1h_tokens, 0 * cache_write_tokens) as write_1h,
           greatest(cache_write_tokens, write_1h) - write_1h as write_5m,
           input_tokens + cache_read_tokens + write_5m + write_1h as context_tokens
    from _facts.turns
),
rates as (
    select m.model as model_id, p.* exclude (model)
    from _derived.models m join _derived.prices p on p.model = coalesce(other_model, m.price_key)
),
factors as (
    select t.*, r.*,
           (1 - r.discount) / 1e6 * case when t.speed = 'fast' then r.fast_factor else 1 end
                                  * case when t.geo = 'us' then r.us_factor else 1 end as factor,
           factor * case when t.context_tokens > r.long_prompt_tokens then r.long_input_factor else 1 end
               as input_factor,
           factor * case when t.context_tokens > r.long_prompt_tokens then r.long_output_factor else 1 end
               as output_factor
    from counted t
    left join rates r on r.model_id = t.model and t.started_at >= r.valid_from and t.started_at < r.valid_until
                     and t.context_tokens + t.output_tokens is not null
)
select t.turn_id, t.message_id, o.session_id, o.project, o.member, o.run_id, o.agent_type, o.origin,
       coalesce(t.prompt_id, o.prompt_id) as prompt_id, coalesce(t.kind, 'response') as kind,
       t.model, t.requested_model, t.speed, t.geo, t.effort, t.started_at,
       t.input_tokens, t.output_tokens, t.cache_read_tokens,
       t.write_5m as cache_write_5m_tokens, t.write_1h as cache_write_1h_tokens, t.context_tokens,
       coalesce(t.web_searches, 0) as web_searches, coalesce(t.is_output_final, false) as is_output_final,
       t.input_tokens * t.input * input_factor as input_cost_usd,
       t.output_tokens * t.output * output_factor as output_cost_usd,
       t.cache_read_tokens * t.cache_read * input_factor as cache_read_cost_usd,
       t.write_5m * t.cache_write_5m * input_factor as cache_write_5m_cost_usd,
       t.write_1h * t.cache_write_1h * input_factor as cache_write_1h_cost_usd,
       coalesce(t.web_searches, 0) * t.web_search * (1 - t.discount) as web_search_cost_usd,
       input_cost_usd + output_cost_usd + cache_read_cost_usd + cache_write_5m_cost_usd + cache_write_1h_cost_usd
           + web_search_cost_usd as cost_usd
from factors t left join _derived.threads o using (thread_id);

create or replace view main.turns as
from _derived.turns_priced_as(null);

comment on view turns is 'One row per billed model response, however many files hold a copy of it.';
comment on column turns.turn_id is 'A hash of the message id and the input counts.';
comment on column turns.message_id is 'The API''s id. Some gateways repeat one.';
comment on column turns.session_id is 'The session it belongs to.';
comment on column turns.project is 'Short name of the session''s project.';
comment on column turns.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column turns.run_id is 'The subagent run. NULL on the main thread.';
comment on column turns.agent_type is 'The type of that run.';
comment on column turns.origin is 'What started that run. NULL on the main thread.';
comment on column turns.prompt_id is 'The prompt that led to it, at any depth.';
comment on column turns.kind is 'response, advisor (an advisor iteration) or compaction.';
comment on column turns.model is 'The model that answered, which sets the price.';
comment on column turns.requested_model is 'The model that the client asked for, where it wrote that down.';
comment on column turns.speed is 'standard or fast.';
comment on column turns.geo is 'us for US-only inference.';
comment on column turns.effort is 'The effort setting.';
comment on column turns.started_at is 'Time of its first line.';
comment on column turns.input_tokens is 'Input that was not cached. NULL where the response has no usage.';
comment on column turns.output_tokens is 'The largest count on any of its lines.';
comment on column turns.cache_read_tokens is 'Input read from the cache.';
comment on column turns.cache_write_5m_tokens is 'Input written to the five-minute cache.';
comment on column turns.cache_write_1h_tokens is 'Input written to the one-hour cache.';
comment on column turns.context_tokens is 'All of its input, cached or not.';
comment on column turns.web_searches is 'Server-side searches.';
comment on column turns.is_output_final is 'False where the client never wrote the final output count, so that the cost is a lower bound.';
comment on column turns.input_cost_usd is 'The part of the cost for input that was not cached.';
comment on column turns.output_cost_usd is 'The part for output.';
comment on column turns.cache_read_cost_usd is 'The part for cache reads.';
comment on column turns.cache_write_5m_cost_usd is 'The part for five-minute cache writes.';
comment on column turns.cache_write_1h_cost_usd is 'The part for one-hour cache writes.';
comment on column turns.web_search_cost_usd is 'The part for web searches.';
comment on column turns.cost_usd is 'Cost at the list price of its day. NULL where the price or the usage is unknown.';
