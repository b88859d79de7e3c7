//! The text of `svsim`'s commands and replies. Each is one line, and its numbers are hexadecimal.

use fircone_hw::Bits;

use super::Result;
use super::loader::Port;

/// A command, whose ports are valid indices and whose values have the widths of their ports.
pub(super) enum Command {
    /// `D`: ends the simulation.
    Done,
    /// `L`: reads the log since the previous `L`.
    ReadLog,
    /// `S PORT VALUE`: sets an input, without evaluation.
    Set { port: usize, value: Bits },
    /// `G u PORT` or `G s PORT`: reads a port, without evaluation.
    Get { port: usize, is_signed: bool },
    /// `R TIMESTEPS`: evaluates, and then advances the time.
    Run { timestep_count: u64 },
    /// `T PORT A,B-TIMESTEPS*CYCLES[ SENTINEL=VALUE]`.
    Tick(Tick),
    /// `W 0` or `W 1`: disables or enables tracing.
    Trace { is_enabled: bool },
}

/// Drives a port with two values in turn, and runs after each.
pub(super) struct Tick {
    pub port: usize,
    pub phase_values: [Bits; 2],
    pub timestep_count: u64,
    pub max_cycle_count: u64,
    /// The port and value that end the command before a cycle.
    pub sentinel: Option<(usize, Bits)>,
}

/// Parses `line`, which has no terminator.
pub(super) fn parse_command(line: &str, ports: &[Port]) -> Result<Command> {
    Ok(match line.split_once(' ').unwrap_or((line, "")) {
        ("D", "") => Command::Done,
        ("L", "") => Command::ReadLog,
        ("S", operands) => {
            let (port, value) = split_operands(operands, ' ')?;
            let port = parse_input_port(port, ports)?;
            Command::Set { port, value: parse_value(value, ports[port].width)? }
        }
        ("G", operands) => match split_operands(operands, ' ')? {
            (sign @ ("s" | "u"), port) => Command::Get { port: parse_port(port, ports)?, is_signed: sign == "s" },
            (sign, _) => return Err(format!("expected `s` or `u`, found `{sign}`").into()),
        },
        ("R", count) => Command::Run { timestep_count: parse_count(count)? },
        ("T", operands) => Command::Tick(parse_tick(operands, ports)?),
        ("W", flag @ ("0" | "1")) => Command::Trace { is_enabled: flag == "1" },
        _ => return Err("unknown command".into()),
    })
}

fn parse_tick(operands: &str, ports: &[Port]) -> Result<Tick> {
    let (port, rest) = split_operands(operands, ' ')?;
    let (first_value, rest) = split_operands(rest, ',')?;
    let (second_value, rest) = split_operands(rest, '-')?;
    let (timestep_count, rest) = split_operands(rest, '*')?;
    let (cycle_count, sentinel) = match rest.split_once(' ') {
        Some((cycle_count, sentinel)) => {
            let (port, value) = split_operands(sentinel, '=')?;
            let port = parse_port(port, ports)?;
            (cycle_count, Some((port, parse_value(value, ports[port].width)?)))
        }
        None => (rest, None),
    };
    let max_cycle_count = parse_count(cycle_count)?;
    if max_cycle_count == 0 {
        return Err("the cycle count must be greater than 0".into());
    }
    let port = parse_input_port(port, ports)?;
    let phase_values = [parse_value(first_value, ports[port].width)?, parse_value(second_value, ports[port].width)?];
    Ok(Tick { port, phase_values, timestep_count: parse_count(timestep_count)?, max_cycle_count, sentinel })
}

fn split_operands(text: &str, separator: char) -> Result<(&str, &str)> {
    Ok(text.split_once(separator).ok_or_else(|| format!("expected `{separator}` in `{text}`"))?)
}

fn parse_count(text: &str) -> Result<u64> {
    Ok(u32::from_str_radix(text, 16)
        .map_err(|_| format!("expected a 32-bit hexadecimal number, found `{text}`"))?
        .into())
}

fn parse_port(text: &str, ports: &[Port]) -> Result<usize> {
    let index = parse_count(text)? as usize;
    if index < ports.len() { Ok(index) } else { Err(format!("there is no port {text}").into()) }
}

fn parse_input_port(text: &str, ports: &[Port]) -> Result<usize> {
    let index = parse_port(text, ports)?;
    if ports[index].input.is_some() { Ok(index) } else { Err(format!("port {text} is not an input").into()) }
}

/// Parses a value for a port of `width` bits. As in Chisel's driver, excess bits within the last byte are dropped.
fn parse_value(text: &str, width: u32) -> Result<Bits> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = num_bigint::BigUint::parse_bytes(digits.as_bytes(), 16);
    let magnitude = magnitude.ok_or_else(|| format!("expected a hexadecimal value, found `{text}`"))?;
    if magnitude.bits() > u64::from(width).next_multiple_of(8) {
        return Err(format!("the value {text} exceeds {width} bits").into());
    }
    Ok(Bits::from_big(width, magnitude).negate_if(digits != text))
}

/// Returns the reply that carries `value`, with two digits for each byte.
pub(super) fn format_bits_reply(value: &Bits, is_signed: bool) -> String {
    let is_negative = is_signed && value.is_negative();
    let sign = if is_negative { "-" } else { "" };
    let digit_count = value.width().div_ceil(8) as usize * 2;
    let digits = format!("{:X}", value.negate_if(is_negative).to_big());
    format!("b {:08X} {sign}{}{digits}", value.width(), "0".repeat(digit_count.saturating_sub(digits.len())))
}
