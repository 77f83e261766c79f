//! Moves particles round two wandering masses.

struct Particle {
    position: vec2f,
    velocity: vec2f,
}

struct Tick {
    seconds: f32,
    length: f32,
}

var<immediate> tick: Tick;

@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;

fn pull(towards: vec2f) -> vec2f {
    return 0.05 * towards / pow(dot(towards, towards) + 0.05, 1.5);
}

@compute @workgroup_size(64)
fn advance(@builtin(global_invocation_id) id: vec3u) {
    let mass = 0.15 * vec2f(cos(tick.seconds), sin(tick.seconds));
    let particle = &particles[id.x];
    particle.velocity += tick.length * (pull(mass - particle.position) + pull(-mass - particle.position));
    particle.position += tick.length * particle.velocity;
}
