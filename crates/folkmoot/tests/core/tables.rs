//! The table likelihood. What every likelihood must do is in `likelihoods.rs`.

use folkmoot::detect::likelihood::tables::TableLikelihood;
use folkmoot::detect::{Agent, Condition, Fitted, Recipe, TrainingColumn, fit};

use crate::support::assert_close;

const ROWS: usize = 599;

fn label(row: usize) -> usize {
    [0, 1, 0, 2, 0, 0][row / 47 % 6]
}

/// Columns that share their noise. The last tells classes apart only by its spread.
fn reading(row: usize, column: usize) -> f64 {
    let noise = |seed: usize| ((row * row * seed + row) % 1009) as f64 / 1009.0 - 0.5;
    let class = label(row) as f64;
    match column {
        0 => 0.4 * class + noise(7) + 0.5 * noise(11),
        1 if row % 37 == 5 => f64::NAN,
        1 => noise(7) - 0.3 * class * class + 0.5 * noise(13),
        _ => 20.0 + (1.0 + class) * noise(17),
    }
}

/// Agent `a` has the first two columns, and agent `b` the last.
fn columns() -> Vec<TrainingColumn> {
    let column = |(index, agent): (usize, &str)| TrainingColumn {
        name: format!("c{index}"),
        agent: agent.into(),
        readings: (0..ROWS).map(|row| reading(row, index)).collect(),
    };
    ["a", "a", "b"]
        .into_iter()
        .enumerate()
        .map(column)
        .collect()
}

fn fit_with(columns: &[TrainingColumn], labels: &[Option<usize>], recipe: Recipe) -> Fitted {
    fit(
        columns,
        ["x", "y", "z"].map(String::from).to_vec(),
        labels,
        recipe,
    )
    .unwrap()
}

fn labels() -> Vec<Option<usize>> {
    (0..ROWS).map(label).map(Some).collect()
}

fn fitted(columns: &[TrainingColumn]) -> Fitted {
    fit_with(columns, &labels(), Recipe::default())
}

fn agents(fitted: &Fitted) -> Vec<&TableLikelihood> {
    fitted.model.likelihoods().unwrap()
}

/// The expected scores come from a NumPy statement of the method, with dense ramps and one solve.
#[test]
fn scores_equal_those_of_a_dense_discriminant() {
    let fitted = fitted(&columns());
    let expected = [
        (0, [2.76572, 2.01651, -4.78223, 1.03853, -0.21967, -0.81886]),
        (
            42,
            [7.58799, 2.55059, -10.13858, 1.32922, 0.03185, -1.36107],
        ),
        (
            670,
            [3.17649, 2.94005, -6.11655, 0.69232, 0.58445, -1.27677],
        ),
        (
            790,
            [6.33305, 3.09884, -9.43189, 0.71148, 0.57788, -1.28936],
        ),
    ];

    let mut states = [(); 2].map(|_| Agent::new(3).unwrap());
    for row in 0..ROWS + 200 {
        let readings = [0, 1, 2].map(|column| reading(row, column));
        let mut found = [[0.0; 3]; 2];
        for (index, own) in [&readings[..2], &readings[2..]].into_iter().enumerate() {
            let model = &fitted.model.agents()[index];
            model
                .read(&mut states[index], own, &mut found[index])
                .unwrap();
        }
        for (_, scores) in expected.iter().filter(|(at, _)| *at == row) {
            for (found, expected) in found.as_flattened().iter().zip(scores) {
                assert!(
                    (found - expected).abs() < 1e-4,
                    "row {row}: {found} {expected}"
                );
            }
        }
    }
    let rate = fitted.model.readout().unwrap().switch_rate().unwrap();
    assert_close(rate, 8.0 / 598.0, 1e-7);
}

#[test]
fn a_private_fit_is_the_agents_own_and_is_what_it_uses_alone() {
    let columns = columns();
    let private = fit_with(
        &columns,
        &labels(),
        Recipe {
            family: None,
            is_private: true,
        },
    );
    let by_itself = fitted(&columns[2..]);
    assert_eq!(agents(&private)[1], agents(&by_itself)[0]);

    let together = fitted(&columns);
    let column = &agents(&together)[1].columns[0];
    let own = &agents(&by_itself)[0].columns[0].scores;
    assert_eq!(column.alone.as_ref(), Some(own));
    assert_ne!(&column.scores, own);
}

#[test]
fn rows_with_no_label_still_feed_the_features() {
    let sparse: Vec<_> = (0..ROWS)
        .map(|row| (row % 2 == 0).then(|| label(row)))
        .collect();
    let mut climbing = columns();
    climbing[2].readings = (0..ROWS).map(|row| row as f64).collect();

    // Between labelled rows it climbs by 2, but from row to row by 1.
    let fitted = fit_with(&climbing, &sparse, Recipe::default());
    let change = &agents(&fitted)[1].columns[0].scores.change;
    assert_close(*change.knots().last().unwrap(), 1.0, 1e-6);
}

#[test]
fn error_codes_are_fitted_as_gaps_unless_they_mark_one_class() {
    let with = |value_at: &dyn Fn(usize) -> Option<f64>| {
        let mut columns = columns();
        for (row, reading) in columns[2].readings.iter_mut().enumerate() {
            *reading = value_at(row).unwrap_or(*reading);
        }
        fitted(&columns)
    };
    let code = |row: usize| [Some(-999.0), Some(6553.5), None][(row % 23).min(2)];
    let coded = with(&code);
    let gaps = with(&|row| code(row).map(|_| f64::NAN));
    let codes = &coded.findings.error_codes;
    assert_eq!(
        codes.iter().map(|code| code.value).collect::<Vec<_>>(),
        [-999.0, 6553.5]
    );
    assert_eq!(
        agents(&coded)[1].columns[0].scores,
        agents(&gaps)[1].columns[0].scores
    );

    assert_eq!(
        with(&|row| (label(row) == 1).then_some(999.0))
            .findings
            .error_codes,
        []
    );
}

#[test]
fn shuffled_rows_get_gaussians_with_no_limit_on_runs() {
    let order = |row: usize| row * 233 % ROWS;
    let mut columns = columns();
    for column in &mut columns {
        column.readings = (0..ROWS).map(|row| column.readings[order(row)]).collect();
    }
    let labels: Vec<_> = (0..ROWS).map(|row| Some(label(order(row)))).collect();
    let fitted = fit_with(&columns, &labels, Recipe::default());
    assert_eq!(fitted.model.family(), "gaussian");
    assert_eq!(fitted.model.readout(), None);
    assert_eq!(
        conditions(&fitted, &[20.0; 100]).last().unwrap(),
        &(None, true)
    );
}

/// After each reading of the last column, its condition and whether it gave evidence.
fn conditions(fitted: &Fitted, readings: &[f64]) -> Vec<(Option<Condition>, bool)> {
    let mut agent = Agent::new(3).unwrap();
    let after = |&reading: &f64| {
        let mut evidence = [0.0; 3];
        fitted.model.agents()[1]
            .read(&mut agent, &[reading], &mut evidence)
            .unwrap();
        (
            agent.faults.first().map(|fault| fault.condition),
            evidence != [0.0; 3],
        )
    };
    readings.iter().map(after).collect()
}

#[test]
fn every_family_names_a_broken_sensor_and_stops_counting_it() {
    for family in ["tables", "gaussian"] {
        let recipe = Recipe {
            family: Some(family),
            is_private: false,
        };
        let fitted = fit_with(&columns(), &labels(), recipe);

        let stuck = conditions(&fitted, &[[20.1; 21].as_slice(), &[20.2]].concat());
        assert_eq!(
            stuck[19..],
            [(None, true), (Some(Condition::Stuck), false), (None, true)]
        );

        let silent = conditions(&fitted, &[[20.1].as_slice(), &[f64::NAN; 11]].concat());
        assert_eq!(silent[10], (None, family == "tables"));
        assert_eq!(silent[11], (Some(Condition::Silent), false));

        // A far value is believed once. When just the same comes again, it is a code.
        let out = Some(Condition::OutOfRange);
        let far = conditions(&fitted, &[30.0, 30.0, 20.1, -999.0, -999.0, 20.1]);
        assert_eq!(
            far,
            [
                (out, true),
                (out, true),
                (None, true),
                (out, true),
                (out, false),
                (None, true)
            ]
        );
    }
}
