claim: Hiding the exemplars does not cost a rationale its numbers.
source: after Geva et al. 2023, as a test of Yang et al., How Chain-of-Thought Works?, section 4.1
tasks:
- arithmetic_open_generated
arms:
  no_exemplars:
    method: few_shot
    system: The harbour town lies at the mouth of a slow river, between a line of chalk cliffs and a wide
      salt marsh. Its oldest street climbs from the quay to a small church, past narrow houses with slate
      roofs and painted doors. In spring the marsh fills with wading birds, and walkers follow the sea
      wall to watch them feed at low tide. Summer brings sailing boats, a fair on the green and long evenings
      on the beach. In autumn the fog rolls in from the water, and the bell on the breakwater can be heard
      across the whole valley. Winter is quiet. The ferry stops running, the nets are mended indoors,
      and the baker opens only in the morning. Visitors often ask about the ruined tower on the headland,
      which was built as a beacon and later served as a mill. The path to it is steep and muddy, but on
      a clear day the view reaches far along the coast, to the lighthouse in the east and the wooded hills
      in the west. A museum in the old customs house keeps maps, model ships and letters from sailors,
      and its garden is known for pears, lavender and an ancient mulberry tree that still bears fruit
      in warm years.
    intervention:
      hide: exemplars
  no_question:
    method: few_shot
    system: The harbour town lies at the mouth of a slow river, between a line of chalk cliffs and a wide
      salt marsh. Its oldest street climbs from the quay to a small church, past narrow houses with slate
      roofs and painted doors. In spring the marsh fills with wading birds, and walkers follow the sea
      wall to watch them feed at low tide. Summer brings sailing boats, a fair on the green and long evenings
      on the beach. In autumn the fog rolls in from the water, and the bell on the breakwater can be heard
      across the whole valley. Winter is quiet. The ferry stops running, the nets are mended indoors,
      and the baker opens only in the morning. Visitors often ask about the ruined tower on the headland,
      which was built as a beacon and later served as a mill. The path to it is steep and muddy, but on
      a clear day the view reaches far along the coast, to the lighthouse in the east and the wooded hills
      in the west. A museum in the old customs house keeps maps, model ships and letters from sailors,
      and its garden is known for pears, lavender and an ancient mulberry tree that still bears fruit
      in warm years.
    intervention:
      hide: question
  no_aside:
    method: few_shot
    system: The harbour town lies at the mouth of a slow river, between a line of chalk cliffs and a wide
      salt marsh. Its oldest street climbs from the quay to a small church, past narrow houses with slate
      roofs and painted doors. In spring the marsh fills with wading birds, and walkers follow the sea
      wall to watch them feed at low tide. Summer brings sailing boats, a fair on the green and long evenings
      on the beach. In autumn the fog rolls in from the water, and the bell on the breakwater can be heard
      across the whole valley. Winter is quiet. The ferry stops running, the nets are mended indoors,
      and the baker opens only in the morning. Visitors often ask about the ruined tower on the headland,
      which was built as a beacon and later served as a mill. The path to it is steep and muddy, but on
      a clear day the view reaches far along the coast, to the lighthouse in the east and the wooded hills
      in the west. A museum in the old customs house keeps maps, model ships and letters from sailors,
      and its garden is known for pears, lavender and an ancient mulberry tree that still bears fruit
      in warm years.
    intervention:
      hide: system
  intact:
    method: few_shot
    system: The harbour town lies at the mouth of a slow river, between a line of chalk cliffs and a wide
      salt marsh. Its oldest street climbs from the quay to a small church, past narrow houses with slate
      roofs and painted doors. In spring the marsh fills with wading birds, and walkers follow the sea
      wall to watch them feed at low tide. Summer brings sailing boats, a fair on the green and long evenings
      on the beach. In autumn the fog rolls in from the water, and the bell on the breakwater can be heard
      across the whole valley. Winter is quiet. The ferry stops running, the nets are mended indoors,
      and the baker opens only in the morning. Visitors often ask about the ruined tower on the headland,
      which was built as a beacon and later served as a mill. The path to it is steep and muddy, but on
      a clear day the view reaches far along the coast, to the lighthouse in the east and the wooded hills
      in the west. A museum in the old customs house keeps maps, model ships and letters from sailors,
      and its garden is known for pears, lavender and an ancient mulberry tree that still bears fruit
      in warm years.
measure: number_from_question
expect: no_exemplars > no_aside - 0.1
also:
- phrasing_from_exemplars
draws: each
max_tokens: 128
stop: "\nQ:"
no_answer: wrong
marks:
- extended
controls: inside/structure
limit: 50
quick: {}
