import struct
import unittest

from emberlink_ros.transforms import MAX_FRAMES, Transform, TransformTree, parse_transforms, serialize_transforms
from fuzzing import damaged

S = 1_000_000_000
POSE = 1.5, 0, 0, 0, 0, 0, 1


def transform(parent, child, stamp_ns=5 * S):
    return Transform(stamp_ns, parent, child, struct.pack("<7d", *POSE))


class TransformsTest(unittest.TestCase):
    def test_cdr_of_either_byte_order(self):
        layout = "IiII5s3xI2s2x7d"
        fields = 1, 5, 7, 5, b"odom", 2, b"a", *POSE
        little, big = b"\0\1\0\0" + struct.pack(f"<{layout}", *fields), bytes(4) + struct.pack(f">{layout}", *fields)
        expected = [transform(b"odom", b"a", 5 * S + 7)]
        self.assertEqual([parse_transforms(little), parse_transforms(big)], [expected, expected])
        self.assertEqual(serialize_transforms(expected), little)

    def test_damage_gives_a_value_error_or_transforms_that_can_be_written(self):
        valid, parsed = serialize_transforms([transform(b"map", b"odom"), transform(b"odom", b"base_link")]), 0
        for message in damaged(valid, 3000):
            try:
                transforms = parse_transforms(message)
            except ValueError:
                continue
            parsed += 1
            self.assertEqual(parse_transforms(serialize_transforms(transforms)), transforms)
        self.assertGreater(parsed, 100)

    def test_the_newest_of_each_pair_is_kept(self):
        tree, slow = TransformTree(static=False), transform(b"map", b"odom")
        fast, late, reset = (transform(b"odom", b"base", ns) for ns in (6 * S, 6 * S - 1, S))
        self.assertEqual(tree.merge([slow, transform(b"odom", b"base")], 0)[0], slow)
        self.assertEqual(tree.merge([fast, late, fast], 1), [fast])
        self.assertEqual(tree.current(1), [slow, fast])
        self.assertEqual(tree.current(10.5), [fast])
        self.assertEqual(tree.merge([reset], 11), [reset])

    def test_a_static_frame_stays_until_it_is_replaced(self):
        tree, moved = TransformTree(static=True), transform(b"mast", b"laser", 5 * S - 1)
        tree.merge([transform(b"base", b"laser"), transform(b"base", b"mast"), moved], 0)
        self.assertEqual(tree.current(1e6), [transform(b"base", b"mast"), moved])

    def test_the_tree_has_a_cap(self):
        tree = TransformTree(static=True)
        with self.assertLogs("emberlink"):
            tree.merge((transform(b"map", b"%d" % n) for n in range(MAX_FRAMES + 1)), 0)
        self.assertEqual(len(tree.current(0)), MAX_FRAMES)
