//! Times `mlpol` on a problem read from standard input. `benches/forecast.py` drives it.
//!
//! Arguments: `central` or `networked`, then the number of experts. Input: little-endian f64, each round's
//! outcome followed by its forecasts.

use std::error::Error;
use std::io::Read;
use std::time::Instant;

use folkmoot::forecast::{ForecastError, Forecaster, Settings};
use folkmoot::network::{Topology, Weighting};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    let [mode, experts] = &arguments[..] else {
        eprintln!("This benchmark runs beside its peers: python benches/forecast.py");
        return Ok(());
    };
    let experts: usize = experts.parse()?;
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let values: Vec<f64> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f64::from_le_bytes(bytes))
        .collect();

    let began = Instant::now();
    let method = Settings::default().method()?;
    let mut forecaster = if mode == "central" {
        Forecaster::central(method, experts)?
    } else {
        let two_each_side = Topology::SmallWorld(4, 0.0).build(experts, false, 1)?;
        Forecaster::networked(method, Weighting::Metropolis.policy(&two_each_side, 1)?)?
    };
    let squared_error = rayon::scope(|_| {
        let mut total = 0.0;
        for round in values.chunks(experts + 1) {
            let ticket = forecaster.predict(&round[1..])?;
            forecaster.observe(&ticket, round[0])?;
            total += ticket
                .forecasts()
                .iter()
                .map(|forecast| (forecast - round[0]).powi(2))
                .sum::<f64>();
        }
        Ok::<_, ForecastError>(total)
    })?;
    let seconds = began.elapsed().as_secs_f64();
    let rmse = (squared_error / (values.len() / (experts + 1) * forecaster.agents()) as f64).sqrt();
    println!(
        "{}",
        serde_json::json!({ "seconds": seconds, "rmse": rmse })
    );
    Ok(())
}
