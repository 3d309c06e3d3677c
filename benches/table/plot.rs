//! Draws `docs/rows.svg`: rows against columns at t = 3 and v = 3.

use std::error::Error;

use plotters::prelude::*;

use crate::measure::generate;
use crate::{Bench, oracle, peers};

const COLUMNS: [usize; 17] = [4, 6, 10, 14, 20, 30, 45, 70, 100, 150, 200, 300, 500, 1000, 2000, 3000, 5000];

pub fn rows_by_columns(bench: &Bench) {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rows.svg");
    let series = |rows: &dyn Fn(usize) -> Option<usize>| -> Vec<(u32, u32)> {
        COLUMNS.into_iter().map_while(|columns| Some((columns as u32, rows(columns)? as u32))).collect()
    };
    let published = |table| series(&|columns| oracle::published(bench, table, &vec![3; columns], 3));
    let lines = [
        (
            "PICT, while it ends within 60 s",
            RGBColor(213, 94, 0),
            series(&|k| peers::pict(bench, &vec![3; k], 3).rows()),
        ),
        ("IPOG-F, published", RGBColor(230, 159, 0), published("nist-ipog-f.csv")),
        ("Tables of November 2024", RGBColor(120, 120, 120), published("best-known.csv")),
        ("tway, default effort", RGBColor(0, 114, 178), series(&|k| Some(generate(&format!("3^{k}"), 3, "").rows()))),
    ];
    lines.iter().for_each(|(name, _, points)| println!("{name}: {points:?}"));
    draw(path, &lines).expect("the plot is written");
}

type Line = (&'static str, RGBColor, Vec<(u32, u32)>);

fn draw(path: &str, lines: &[Line]) -> Result<(), Box<dyn Error>> {
    let page = SVGBackend::new(path, (760, 440)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page);
    chart.margin(16).x_label_area_size(44).y_label_area_size(52);
    let mut chart = chart.build_cartesian_2d((4u32..5000).log_scale(), 0u32..350)?;
    let font = ("sans-serif", 17);
    chart
        .configure_mesh()
        .light_line_style(WHITE)
        .label_style(font)
        .x_desc("Columns of 3 values")
        .y_desc("Rows at t = 3")
        .draw()?;
    for &(name, colour, ref points) in lines {
        let stroke = colour.stroke_width(2);
        let series = chart.draw_series(LineSeries::new(points.iter().copied(), stroke).point_size(2))?;
        series.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(font)
        .background_style(WHITE)
        .draw()?;
    Ok(page.present()?)
}
