//! From a study's group of agents to a sensor.

use folkmoot::theory::{Law, Sensor};

use super::stored::{Family, Group, Numbers, Parameters, Probabilities};

pub(super) fn sensor(group: &Group, hypotheses: usize) -> Result<Sensor, String> {
    let Group {
        family,
        location,
        scale,
        rate,
        probabilities,
        data,
        ..
    } = group.clone();
    let model = Parameters {
        location,
        scale,
        rate,
        probabilities,
    };
    let model_laws = laws(family, &model, hypotheses)?;
    let accurate = Sensor::accurate(model_laws.clone()).map_err(|error| error.to_string())?;
    let Some(data) = data else {
        return Ok(accurate);
    };
    let real = Parameters {
        location: data.location.or(model.location),
        scale: data.scale.or(model.scale),
        rate: data.rate.or(model.rate),
        probabilities: data.probabilities.or(model.probabilities),
    };
    let sensor = laws(family, &real, hypotheses)
        .and_then(|real| Sensor::new(model_laws, real).map_err(|error| error.to_string()));
    sensor.map_err(|message| format!("in `data`, {message}"))
}

fn laws(family: Family, given: &Parameters, hypotheses: usize) -> Result<Vec<Law>, String> {
    let takes: &[&str] = match family {
        Family::Gaussian | Family::Laplace => &["location", "scale"],
        Family::Exponential | Family::Poisson => &["rate"],
        Family::Categorical => &["probabilities"],
    };
    // Each key's values: one row for all hypotheses, or a row for each.
    let rows = |numbers: &Numbers| match numbers {
        Numbers::One(value) => vec![vec![*value]; hypotheses],
        Numbers::Many(values) => values.iter().map(|&value| vec![value]).collect(),
    };
    let lists = |probabilities: &Probabilities| match probabilities {
        Probabilities::One(list) => vec![list.clone(); hypotheses],
        Probabilities::Many(lists) => lists.clone(),
    };
    let mut parameters = vec![Vec::new(); hypotheses];
    for (key, rows) in [
        ("location", given.location.as_ref().map(rows)),
        ("scale", given.scale.as_ref().map(rows)),
        ("rate", given.rate.as_ref().map(rows)),
        ("probabilities", given.probabilities.as_ref().map(lists)),
    ] {
        match (rows, takes.contains(&key)) {
            (None, false) => {}
            (None, true) => return Err(format!("the key `{key}` is missing")),
            (Some(_), false) => {
                return Err(format!(
                    "`{key}` does not belong to this family, which takes `{}`",
                    takes.join("` and `")
                ));
            }
            (Some(rows), true) if rows.len() != hypotheses => {
                return Err(format!(
                    "`{key}` has {} entries; give one value, or one for each of the {hypotheses} hypotheses",
                    rows.len()
                ));
            }
            (Some(rows), true) => parameters
                .iter_mut()
                .zip(rows)
                .for_each(|(all, row)| all.extend(row)),
        }
    }
    let law = |values: Vec<f64>| match family {
        Family::Gaussian => Law::Gaussian {
            location: values[0],
            scale: values[1],
        },
        Family::Laplace => Law::Laplace {
            location: values[0],
            scale: values[1],
        },
        Family::Exponential => Law::Exponential { rate: values[0] },
        Family::Poisson => Law::Poisson { rate: values[0] },
        Family::Categorical => Law::Categorical {
            probabilities: values,
        },
    };
    Ok(parameters.into_iter().map(law).collect())
}
