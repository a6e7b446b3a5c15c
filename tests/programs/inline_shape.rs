// All time is in leaf(), which is inlined two deep into first().
#[inline(always)]
fn leaf(sink: &mut u64) {
    let mut i = 0;
    while i < 100_000_000 {
        unsafe { std::ptr::write_volatile(sink, i) };
        i += 1;
    }
}

#[inline(always)]
fn middle(sink: &mut u64) {
    leaf(sink);
}

#[inline(never)]
fn first(sink: &mut u64) {
    middle(sink);
}

fn main() {
    first(&mut 0);
}
