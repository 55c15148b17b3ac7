// Attention for GPUs. A work-group keeps a tile of one head's queries in local memory, and takes
// the keys and the values through it in steps. The sums are rescaled whenever a step has a larger
// score.
//
//   TILE_Q, TILE_K   queries of a work-group, and keys of a step
//   BLOCK_Q          queries of a work-item
//   TEAM             work-items that share those: each has some of the keys, and some of the
//   outputs
#include "attention.cl"

#include "gpu_matrix.cl"

#define MY_KEYS (TILE_K / TEAM)
#define MY_RUNS ((VALUE_RUNS + TEAM - 1) / TEAM)
#define FOR_MINE(q, i, count) \
    UNROLLED (q, BLOCK_Q)     \
        UNROLLED (i, count)

// Copies `rows` rows of T from `first` on. LINE is odd, which spreads a column over the banks.
#define KEEP_ROWS(lines, T, buffer, start, first, rows, runs)                              \
    for (int i = get_local_id(0); i < (rows) * (runs); i += THREADS)                       \
    lines[i / (runs)*LINE + i % (runs)] =                                                  \
        LOAD_FOUR(T, buffer, (start) + ((first) + i / (runs)) * T##_PITCH_Y, i % (runs)*4, \
                  (first) + i / (runs) < T##_Y)

INLINE void multiply_keys(float scores[BLOCK_Q][MY_KEYS], __local const float4 *my_queries,
                          __local const float4 *my_keys)
{
    FOR_MINE(q, j, MY_KEYS)
    scores[q][j] = 0;
    _Pragma("unroll 4") for (int run = 0; run < KEY_RUNS; run++)
    {
        float4 left[BLOCK_Q], right[MY_KEYS];
        UNROLLED (q, BLOCK_Q)
            left[q] = my_queries[q * LINE + run];
        UNROLLED (j, MY_KEYS)
            right[j] = my_keys[j * TEAM * LINE + run];
        UNROLLED (i, 4)
            FOR_MINE(q, j, MY_KEYS)
        scores[q][j] += component(left[q], i) * component(right[j], i);
    }
}

INLINE void add_values(float4 sums[BLOCK_Q][MY_RUNS], __local const float4 *my_weights,
                       __local const float4 *values, int member)
{
    _Pragma("unroll 2") for (int run = 0; run < TILE_K / 4; run++)
    {
        float4 weights[BLOCK_Q];
        UNROLLED (q, BLOCK_Q)
            weights[q] = my_weights[q * WEIGHT_LINE + run];
        UNROLLED (j, 4) {
            UNROLLED (r, MY_RUNS) {
                const float4 value =
                    values[(run * 4 + j) * LINE + min(member + r * TEAM, VALUE_RUNS - 1)];
                UNROLLED (q, BLOCK_Q)
                    sums[q][r] += component(weights[q], j) * value;
            }
        }
    }
}

__kernel WORK_GROUP void attend(ATTENTION_PARAMETERS)
{
    __local float4 own_queries[TILE_Q * LINE], rows[TILE_K * LINE], weights[TILE_Q * WEIGHT_LINE];
    __local float of_members[TILE_Q][TEAM + 1];
    // With causality the last queries take longest, so they start first.
    const int group = get_group_id(0), first = (QUERY_TILES - 1 - group % QUERY_TILES) * TILE_Q;
    const int head = group / QUERY_TILES % INPUT_F, b = group / (QUERY_TILES * INPUT_F);
    const int member = get_local_id(0) % TEAM, mine = get_local_id(0) / TEAM * BLOCK_Q;

    float4 sums[BLOCK_Q][MY_RUNS];
    float largest[BLOCK_Q], totals[BLOCK_Q], scores[BLOCK_Q][MY_KEYS];
    FOR_MINE(q, r, MY_RUNS)
    sums[q][r] = 0;
    UNROLLED (q, BLOCK_Q)
        largest[q] = LOWEST_SCORE, totals[q] = 0;
    KEEP_ROWS(own_queries, INPUT, queries, QUERY_INDEX(b, head, 0, 0), first, TILE_Q, KEY_RUNS);
    ROLLED (step, (KEYS_SEEN(first + TILE_Q - 1) + TILE_K - 1) / TILE_K) {
        KEEP_ROWS(rows, INPUT2, keys, KEY_INDEX(b, head, 0, 0), step * TILE_K, TILE_K, KEY_RUNS);
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply_keys(scores, own_queries + mine * LINE, rows + member * LINE);
        UNROLLED (q, BLOCK_Q) {
            const int query = min(first + mine + q, QUERY_COUNT - 1);
            float larger = largest[q];
            UNROLLED (j, MY_KEYS) {
                const int key = step * TILE_K + j * TEAM + member;
                scores[q][j] = key < KEYS_SEEN(query)
                                   ? score_of(scores[q][j], b, head, query, key, mask)
                                   : -INFINITY;
                larger = fmax(larger, scores[q][j]);
            }
            of_members[mine + q][member] = larger;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        KEEP_ROWS(rows, INPUT3, values, VALUE_INDEX(b, head, 0, 0), step * TILE_K, TILE_K,
                  VALUE_RUNS);
        UNROLLED (q, BLOCK_Q) {
            float larger = largest[q];
            UNROLLED (other, TEAM)
                larger = fmax(larger, of_members[mine + q][other]);
            const float shrink = exp(largest[q] - larger);
            largest[q] = larger;
            totals[q] *= shrink;
            UNROLLED (r, MY_RUNS)
                sums[q][r] *= shrink;
            UNROLLED (j, MY_KEYS) {
                const float weight = exp(scores[q][j] - larger);
                ((__local float *)weights)[(mine + q) * WEIGHT_LINE * 4 + j * TEAM + member] =
                    weight;
                totals[q] += weight;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        add_values(sums, weights + mine * WEIGHT_LINE, rows, member);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLLED (q, BLOCK_Q)
        of_members[mine + q][member] = totals[q];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (q, BLOCK_Q) {
        float total = 0;
        UNROLLED (other, TEAM)
            total += of_members[mine + q][other];
        UNROLLED (r, MY_RUNS)
            if (first + mine + q < QUERY_COUNT)
                store_four(output, b, head, first + mine + q, (member + r * TEAM) * 4,
                           sums[q][r] * NORMALISER(total));
    }
}
