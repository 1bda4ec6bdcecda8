"""Every form of input and every option gives what gbtsctl gives."""

import dataclasses
import gc
import pickle

import gbts
import numpy as np
import pytest
import service_pb2
from gbts import Code, Options, Region
from support import (
    assert_same_floats,
    assert_same_seeds,
    columns_of,
    gbtsctl,
    pairs,
    raises,
    table,
)

MEASURED = ("u", "v", "var_u", "var_v", "width")


def cell_lists(measurements):
    return [" ".join(map(str, cells)) for cells in np.split(measurements.cell_index, measurements.cell_start[1:-1])]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--triplets"], Options(triplets=True)),
        (["--min-hits", 3], Options(min_hits=3)),
        (["--min-pt", 2000], Options(min_pt=2000)),
        (["--beam", "0.05,-0.02"], Options(beam_x=0.05, beam_y=-0.02)),
        (
            ["--region", "0,2,1,-2,-150,140", "--region", "-2,-1,0,3,-100,100"],
            Options(regions=[Region(0, 2, 1, -2, -150, 140), Region(-2, -1, 0, 3, -100, 100)]),
        ),
    ],
)
def test_options(client, endpoint, events, files, expected, flags, options):
    rows = table(gbtsctl("seed", "--server", endpoint, *flags, files[0]))
    assert not rows.equals(expected[0])
    assert_same_seeds(client.seed(events[0], options).seeds, rows)


def test_covariance_and_measurements(client, endpoint, events, files):
    rows = table(gbtsctl("seed", "--server", endpoint, "--covariance", "--cells", files[0]))
    result = client.seed(events[0], Options(covariance=True, cells=True))
    seeds, measurements = result.seeds, result.measurements
    parameters = ("q_over_pt", "phi", "eta", "z0", "d0")
    for i, j in pairs(*np.tril_indices(5)):
        written = rows.groupby("seed_id").first()[f"cov_{parameters[i]}_{parameters[j]}"]
        assert_same_floats(seeds.covariance[:, i, j], written)
        assert_same_floats(seeds.covariance[:, j, i], written)
    for name in MEASURED:
        assert_same_floats(getattr(measurements, name)[seeds.hit_source], rows[name])
    assert [cell_lists(measurements)[source] for source in seeds.hit_source[:20]] == list(rows.cell_indices[:20])

    plain = client.seed(events[0])
    assert (plain.seeds.covariance.shape, len(plain.measurements)) == ((0, 5, 5), 0)
    assert len(client.seed(events[0], Options(measurements=True)).measurements) == len(measurements)


def test_a_trial_with_its_residuals_and_position_errors(client, events):
    layers = max(client.modules.layer) + 1
    plain = client.call("seed", [events[0]])
    trial = gbts.Trial(beam=(0.125, 0), error_across=np.full(layers, 0.05))
    reply = client.call("seed", [events[0]], Options(trial=trial, residuals=True, measurements=True, position_errors=True))
    assert (plain.beam, reply.beam) == ((0, 0), (0.125, 0))
    assert client.call("seed", [events[0]], Options(trial=trial, beam_x=0)).beam == (0, 0)
    assert reply.versions.settings != plain.versions.settings
    seeds, measurements = reply.results[0].seeds, reply.results[0].measurements
    assert len(seeds.hit_layer) == len(seeds.hit_residual_across) == len(seeds.hit_x) > 0
    assert len(measurements.position_var_v) == len(measurements) > 0
    assert len(plain.results[0].seeds.hit_layer) == 0
    with raises(gbts.ArgumentError, Code.ARGUMENT, "the trial's beam cannot have 3 values"):
        client.seed(events[0], Options(trial=gbts.Trial(beam=(0, 0, 0))))
    with raises(gbts.ArgumentError, Code.OPTION, "values for 2 layers"):
        client.seed(events[0], Options(trial=gbts.Trial(material=[0.1, 0.1])))


def test_clusters(client, endpoint, frames, tmp_path):
    frame = frames[0].copy()
    frame.loc[0, "activation"] = 0
    frame.to_csv(tmp_path / "cells.csv", index=False)
    rows = table(gbtsctl("cluster", "--server", endpoint, "--cells", tmp_path / "cells.csv"))
    result = client.cluster(gbts.Cells(*columns_of(frame)), Options(cells=True))
    found = result.measurements
    for name in (*MEASURED, "x", "y", "z"):
        assert_same_floats(getattr(found, name), rows[name])
    assert (found.module.tolist(), found.cells.tolist()) == (list(rows.module), list(rows.cells))
    assert cell_lists(found) == list(rows.cell_indices)
    assert found.cell_label[0] == gbts.NO_MEASUREMENT
    assert np.array_equal(found.module[found.cell_label[1:]], frame.module[1:].astype(np.uint64))
    assert (result.counts.cells, result.counts.suppressed_cells, result.counts.clusters) == (len(frame), 1, len(rows))


def test_compact_cells_and_words_made_from_the_module_table(client, endpoint, frames, files):
    rows = table(gbtsctl("seed", "--server", endpoint, "--compact", files[0]))
    frame, modules = frames[0], client.modules
    compact = client.call("seed", [gbts.Cells(*columns_of(frame), compact=True)])
    assert_same_seeds(compact.results[0].seeds, rows)
    assert compact.sent_bytes < client.call("seed", [gbts.Cells(*columns_of(frame))]).sent_bytes

    at = np.searchsorted(modules.id, frame.module.astype(np.uint64))
    shift1 = 32 - modules.channel1_bits[at]
    shift0 = shift1 - modules.channel0_bits[at]
    code = np.maximum(1, np.rint(frame.activation.to_numpy(np.float32) / modules.activation_scale[at])).astype(int)
    words = frame.channel1.to_numpy() << shift1 | frame.channel0.to_numpy() << shift0 | code
    assert_same_seeds(client.seed(gbts.Words(frame.module, np.ones(len(frame), int), words)).seeds, rows)


def test_space_points(client, events, expected):
    found = client.cluster(events[0]).measurements
    seeds = client.seed(gbts.Points(found.module, found.x, found.y, found.z, found.width)).seeds
    assert_same_seeds(seeds, expected[0])
    assert np.array_equal(found.z[seeds.hit_source], seeds.hit_z)
    uncut = client.seed(gbts.Points(found.module, found.x, found.y, found.z)).counts
    assert uncut.edges > client.seed(events[0]).counts.edges


def test_packed_event(client, frames, expected):
    module, channel0, channel1, activation = (column.tolist() for column in columns_of(frames[0]))
    event = service_pb2.Event(
        run_module=module, run_length=[1] * len(module), channel0=channel0, channel1=channel1, activation=activation
    )
    assert_same_seeds(client.seed(gbts.Packed(event.SerializeToString())).seeds, expected[0])


def test_empty_event_and_empty_batch(client):
    seeds = client.seed(gbts.Cells([], [], [], [])).seeds
    assert (len(seeds), seeds.hit_start.tolist()) == (0, [0])
    reply = client.call("seed", [])
    assert (reply.results, reply.error) == ((), None)


@pytest.mark.parametrize("compact", [False, True])
def test_a_bad_event_loses_no_other(client, frames, events, expected, compact):
    bad = gbts.Cells([12345], [0], [0], [1], compact=compact, id=2**64 - 1)
    reply = client.call("seed", iter([events[0], bad, events[2]]))
    assert [result.id for result in reply.results] == [0, 2**64 - 1, 2]
    assert_same_seeds(reply.results[0].seeds, expected[0])
    assert_same_seeds(reply.results[2].seeds, expected[2])
    assert (reply.error.code, reply.results[0].error, reply.results[1].error.code) == (Code.EVENT, None, Code.BAD_EVENT)
    assert "12345" in repr(reply.results[1])
    for name in ("seeds", "measurements", "counts"):
        with raises(gbts.EventError, Code.BAD_EVENT, "module 12345"):
            getattr(reply.results[1], name)
    with raises(gbts.EventError, Code.BAD_EVENT, "module 12345"):
        client.seed(bad)


def test_results_outlive_the_client_and_can_be_pickled(endpoint, events, expected):
    client = gbts.Client(endpoint)
    reply = client.call("seed", [events[0], gbts.Cells([1], [0], [0], [1])])
    modules = client.modules
    client.call("seed", events)  # uses the library's memory again
    del client
    gc.collect()
    for kept in (reply, pickle.loads(pickle.dumps(reply))):
        assert_same_seeds(kept.results[0].seeds, expected[0])
        assert (type(kept.results[1].error), kept.results[1].error.code) == (gbts.EventError, Code.BAD_EVENT)
    assert modules.id.flags.owndata
    assert all(column.flags.owndata and column.flags.writeable for column in vars(reply.results[0].seeds).values())


def test_versions_times_and_insisting(client, events):
    reply = client.call("seed", events[:1], Options(stage_times=True))
    facts = client.ping()
    assert vars(reply.versions) == {name: int(facts[name], 16) for name in ("geometry", "conditions", "settings")}
    assert len(reply.stages) > 3 and all(name and us >= 0 for name, us in reply.stages)
    assert sum(us for _, us in reply.stages) > 0
    assert min(reply.compute_us, reply.sent_bytes, reply.received_bytes) > 0
    assert client.call("seed", events[:1], Options(insist=reply.versions)).error is None
    for name in vars(reply.versions):
        with raises(gbts.MismatchError, Code.PHYSICS):
            client.seed(events[0], Options(insist=dataclasses.replace(reply.versions, **{name: 2**64 - 1})))


def test_facts_and_module_table(start, events, frames):
    endpoint = start("--max-events", "7").endpoint
    with gbts.Client(endpoint) as client:
        client.call("seed", events)
        facts, status, modules = client.ping(), client.status(), client.modules
    assert (facts["max_events"], facts["server_version"], status["events"]) == (7, gbts.__version__, 3)
    assert type(facts["max_events"]) is int and "events" not in facts and facts.items() <= status.items()
    assert facts["fingerprint"] in gbtsctl("status", "--server", endpoint)
    assert modules.fingerprint == int(facts["fingerprint"], 16)
    at = np.searchsorted(modules.id, frames[0].module.astype(np.uint64))
    assert len(modules) == len(modules.layer) and modules.layer.max() > 3
    assert all(frames[0].channel0 < modules.channels0[at]) and all(frames[0].channel1 < modules.channels1[at])
    with pytest.raises(ValueError, match="read-only"):
        modules.layer[0] = 0


def test_chosen_columns_of_every_measurement(client, events):
    usual, clusters = client.seed(events[0]).seeds, client.cluster(events[0]).measurements
    options = gbts.Options(all_measurements=True, seed_columns=["hit_source"], measurement_columns="module,z")
    result = client.seed(events[0], options)
    for kept in (result, pickle.loads(pickle.dumps(result))):
        assert (len(kept.seeds), len(kept.measurements)) == (len(usual), len(clusters))
        columns = vars(kept.seeds) | vars(kept.measurements)
        assert {name for name, values in columns.items() if len(values)} == {"hit_source", "module", "z"}
        np.testing.assert_array_equal(kept.measurements.module, clusters.module)
        np.testing.assert_allclose(kept.measurements.z[kept.seeds.hit_source], usual.hit_z, atol=1)


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"seed_columns": ["phi", "pt"]}, Code.ARGUMENT, "seeds have no column 'pt'"),
        ({"measurement_columns": ["u\0"]}, Code.ARGUMENT, "measurement_columns must be a list of names"),
        ({"seed_columns": 3}, Code.ARGUMENT, "seed_columns must be a list of names"),
        ({"near_vertices": 1.5}, Code.ARGUMENT, "near_vertices cannot be 1.5"),
        ({"max_d0": 500}, Code.OPTION, "max_d0 is 500"),
    ],
)
def test_bad_columns_and_rounds_are_named(client, events, options, code, words):
    with raises(gbts.ArgumentError, code, words):
        client.seed(events[0], gbts.Options(**options))


def test_vertices_and_rounds(client, endpoint, events, files, tmp_path):
    result = client.seed(events[0], Options(vertices=True, near_vertices=1, max_d0=30, min_pt=300))
    flags = ["--vertices", tmp_path / "vertices.csv", "--near-vertices", 1, "--max-d0", 30, "--min-pt", 300]
    rows = table(gbtsctl("seed", "--server", endpoint, *flags, files[0]))
    assert_same_seeds(result.seeds, rows)
    seeds, vertices = rows.drop_duplicates("seed_id"), table((tmp_path / "vertices.csv").read_text())
    np.testing.assert_array_equal(result.seeds.vertex, seeds.vertex_id.fillna(gbts.NO_VERTEX))
    np.testing.assert_array_equal(result.seeds.round, seeds["round"])
    assert {gbts.Round.FIRST, gbts.Round.NEAR_VERTICES} <= set(result.seeds.round)
    assert len(result.vertices) == result.counts.vertices == len(vertices) > 1
    np.testing.assert_array_equal(result.vertices.seeds, vertices.seeds)
    for name in ("z", "sigma_z", "sum_pt2"):
        assert_same_floats(getattr(result.vertices, name), vertices[name])
