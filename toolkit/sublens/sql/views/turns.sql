create or replace view _derived.unpriced_turns as
select t.turn_id, t.message_id, o.session_id, o.project, o.member, o.run_id, o.agent_type, o.origin,
       coalesce(t.prompt_id, o.prompt_id) as prompt_id, coalesce(t.kind, 'response') as kind,
       t.model, t.requested_model, t.speed, t.geo, t.effort, t.started_at,
       t.input_tokens, t.output_tokens, t.cache_read_tokens,
       greatest(t.cache_write_tokens, t.cache_write_1h_tokens) - coalesce(t.cache_write_1h_tokens, 0)
           as cache_write_5m_tokens,
       coalesce(t.cache_write_1h_tokens, 0 * t.cache_write_tokens) as cache_write_1h_tokens,
       t.input_tokens + t.cache_read_tokens + greatest(t.cache_write_tokens, t.cache_write_1h_tokens) as context_tokens,
       coalesce(t.web_searches, 0) as web_searches, coalesce(t.is_output_final, false) as is_output_final
from _facts.turns t left join _derived.threads o using (thread_id);

-- The one definition of cost. With a model's name, it prices every turn as if that model had answered.
create or replace macro _derived.turns_priced_as(other_model) as table
with priced as (
    select t.*, t.input_tokens * r.input as input_cost_usd, t.output_tokens * r.output as output_cost_usd,
           t.cache_read_tokens * r.cache_read as cache_read_cost_usd,
           t.cache_write_5m_tokens * r.cache_write_5m as cache_write_5m_cost_usd,
           t.cache_write_1h_tokens * r.cache_write_1h as cache_write_1h_cost_usd,
           t.web_searches * r.web_search as web_search_cost_usd
    from _derived.unpriced_turns t
    left join _derived.rates r
        on r.model = coalesce(other_model, t.model) and t.started_at >= r.valid_from and t.started_at < r.valid_until
       and r.is_fast = (t.speed is not distinct from 'fast') and r.is_us = (t.geo is not distinct from 'us')
       and t.context_tokens > r.above_tokens and t.context_tokens <= r.up_to_tokens and t.output_tokens is not null
)
select *, input_cost_usd + output_cost_usd + cache_read_cost_usd + cache_write_5m_cost_usd + cache_write_1h_cost_usd
              + web_search_cost_usd as cost_usd
from priced;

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
