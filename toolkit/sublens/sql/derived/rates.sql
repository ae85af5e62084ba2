-- US dollars per token, for each model, period, mode and size of prompt. A model goes by its id or its price's name.
-- With the factors multiplied out here, a query on turns takes a third less time.
create or replace table _derived.rates as
with names as (
    select model, price_key from _derived.models
    union select model, model from _derived.prices anti join _derived.models using (model)
),
cases as (
    select n.model, p.* exclude (model), is_fast, is_us, is_long,
           (1 - discount) / 1e6 * if(is_fast, fast_factor, 1) * if(is_us, us_factor, 1) as factor,
           factor * if(is_long, long_input_factor, 1) as input_factor,
           factor * if(is_long, long_output_factor, 1) as output_factor
    from names n join _derived.prices p on p.model = n.price_key,
         unnest([false, true]) f(is_fast), unnest([false, true]) u(is_us), unnest([false, true]) l(is_long)
    where not is_long or long_prompt_tokens is not null
)
select model, is_fast, is_us, valid_from, valid_until, if(is_long, long_prompt_tokens, -1) as above_tokens,
       coalesce(if(is_long, null, long_prompt_tokens), 1::bigint << 62) as up_to_tokens,
       input * input_factor as input, output * output_factor as output, cache_read * input_factor as cache_read,
       cache_write_5m * input_factor as cache_write_5m, cache_write_1h * input_factor as cache_write_1h,
       web_search * (1 - discount) as web_search
from cases;
