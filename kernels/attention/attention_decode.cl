// Attention for GPUs and few queries, as in a decoding step. A work-group has one query and a part
// of the keys. Teams of work-items each read a key and its value in one piece, and keep sums of
// their own, which are joined at the end.
//
//   TEAM    work-items that share a key
//   TEAMS   of a work-group
//   AHEAD   keys that a team takes in a step
//   PARTS   work-groups that share a query's keys, which costs a second launch
#include "attention.cl"

#include "gpu_matrix.cl"

#define MY_KEY_RUNS ((KEY_RUNS + TEAM - 1) / TEAM)
#define MY_VALUE_RUNS ((VALUE_RUNS + TEAM - 1) / TEAM)
#define PART_KEYS ((KEY_COUNT + PARTS - 1) / PARTS)

// A share of a query's result is VALUE_RUNS sums, and then its largest score and its total weight.
#define SHARE_RUNS (VALUE_RUNS + 1)

// Joins run `run` of `count` shares into `sum`. `scale` gets their largest score and total.
#define JOIN_SHARES(shares, count, run, sum, scale)                           \
    do {                                                                      \
        sum = 0, scale = (float4)(LOWEST_SCORE, 0, 0, 0);                     \
        ROLLED (i, count)                                                     \
            scale.x = fmax(scale.x, (shares)[i * SHARE_RUNS + VALUE_RUNS].x); \
        ROLLED (i, count) {                                                   \
            const float4 own = (shares)[i * SHARE_RUNS + VALUE_RUNS];         \
            const float shrink = exp(own.x - scale.x);                        \
            sum += (shares)[i * SHARE_RUNS + (run)] * shrink;                 \
            scale.y += own.y * shrink;                                        \
        }                                                                     \
    } while (0)

// `line` counts the queries of all heads and samples.
INLINE void store_line(__global output_t *output, int line, int run, float4 sum, float total)
{
    store_four(output, line / (QUERY_COUNT * INPUT_F), line / QUERY_COUNT % INPUT_F,
               line % QUERY_COUNT, run * 4, sum * NORMALISER(total));
}

__kernel WORK_GROUP void attend(ATTENTION_PARAMETERS, __global float4 *parts)
{
    __local float products[AHEAD][TEAMS][TEAM + 1];
    __local float4 shares[TEAMS * SHARE_RUNS];
    const int line = get_group_id(0) / PARTS, first = get_group_id(0) % PARTS * PART_KEYS;
    const int query = line % QUERY_COUNT, head = line / QUERY_COUNT % INPUT_F;
    const int b = line / (QUERY_COUNT * INPUT_F), end = min(first + PART_KEYS, KEYS_SEEN(query));
    const int member = get_local_id(0) % TEAM, team = get_local_id(0) / TEAM;

    float4 own[MY_KEY_RUNS], sums[MY_VALUE_RUNS], seen[AHEAD][MY_VALUE_RUNS];
    float largest = LOWEST_SCORE, total = 0;
    UNROLLED (r, MY_KEY_RUNS)
        own[r] = LOAD_FOUR(INPUT, queries, QUERY_INDEX(b, head, query, 0), (member + r * TEAM) * 4,
                           true);
    UNROLLED (r, MY_VALUE_RUNS)
        sums[r] = 0;
    ROLLED (step, (PART_KEYS + AHEAD * TEAMS - 1) / (AHEAD * TEAMS)) {
        UNROLLED (i, AHEAD) {
            const int key = first + (step * AHEAD + i) * TEAMS + team;
            float4 product = 0;
            UNROLLED (r, MY_KEY_RUNS)
                product += own[r] * LOAD_FOUR(INPUT2, keys, KEY_INDEX(b, head, key, 0),
                                              (member + r * TEAM) * 4, key < end);
            UNROLLED (r, MY_VALUE_RUNS)
                seen[i][r] = LOAD_FOUR(INPUT3, values, VALUE_INDEX(b, head, key, 0),
                                       (member + r * TEAM) * 4, key < end);
            products[i][team][member] = product.x + product.y + product.z + product.w;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED (i, AHEAD) {
            const int key = first + (step * AHEAD + i) * TEAMS + team;
            float product = 0;
            UNROLLED (other, TEAM)
                product += products[i][team][other];
            const float score =
                key < end ? score_of(product, b, head, query, key, mask) : -INFINITY;
            const float larger = fmax(largest, score);
            const float shrink = exp(largest - larger), weight = exp(score - larger);
            largest = larger;
            total = total * shrink + weight;
            UNROLLED (r, MY_VALUE_RUNS)
                sums[r] = sums[r] * shrink + weight * seen[i][r];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLLED (r, MY_VALUE_RUNS)
        if (member + r * TEAM < VALUE_RUNS)
            shares[team * SHARE_RUNS + member + r * TEAM] = sums[r];
    if (member == 0)
        shares[team * SHARE_RUNS + VALUE_RUNS] = (float4)(largest, total, 0, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = get_local_id(0); run < VALUE_RUNS; run += THREADS) {
        float4 sum, scale;
        JOIN_SHARES(shares, TEAMS, run, sum, scale);
        if (PARTS == 1)
            store_line(output, line, run, sum, scale.y);
        else
            parts[get_group_id(0) * SHARE_RUNS + run] = sum;
        if (PARTS > 1 && run == 0)
            parts[get_group_id(0) * SHARE_RUNS + VALUE_RUNS] = scale;
    }
}

__kernel void join_parts(const __global float4 *parts, __global output_t *output)
{
    const int line = get_global_id(0) / VALUE_RUNS, run = get_global_id(0) % VALUE_RUNS;
    if (line >= LINES)
        return;
    float4 sum, scale;
    JOIN_SHARES(parts + line * PARTS * SHARE_RUNS, PARTS, run, sum, scale);
    store_line(output, line, run, sum, scale.y);
}
