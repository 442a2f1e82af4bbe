"""Small random robots that use every feature of the engine."""

import mujoco
import numpy as np

# Each model switches off one of these, or none.
FLAGS = [
    "constraint",
    "equality",
    "frictionloss",
    "limit",
    "contact",
    "spring",
    "damper",
    "gravity",
    "clampctrl",
    "warmstart",
    "filterparent",
    "actuation",
    "refsafe",
    "sensor",
    "midphase",
    "eulerdamp",
    "autoreset",
    "nativeccd",
    "island",
    "multiccd",
]
SITE_SENSORS = ("touch", "accelerometer", "velocimeter", "gyro", "force", "torque")
FRAME_SENSORS = ["pos", "quat", "xaxis", "yaxis", "zaxis", "linvel", "angvel", "linacc", "angacc"]


def element(tag, *children, **attributes):
    text = " ".join(
        f'{name}="{" ".join(map(str, np.ravel(value)))}"' for name, value in attributes.items()
    )
    return f"<{tag} {text}>{''.join(children)}</{tag}>"


class RandomRobot:
    def __init__(self, seed, disabled=()):
        self.rng = rng = np.random.default_rng(seed)
        self.integrator = ("Euler", "RK4", "implicitfast")[seed % 3]
        self.is_explicit = self.integrator != "implicitfast"
        self.has_cable = seed % 4 == 1
        self.scalar_joints, self.ball_joints, self.bodies, self.round_geoms = [], [], [], []
        self.free_joints = []
        in_fluid = self.is_explicit and self.chance()
        option = element(
            "option",
            element("flag", **dict.fromkeys(disabled, "disable")),
            integrator=self.integrator,
            cone="elliptic" if seed % 5 in (1, 2) else "pyramidal",
            timestep=0.004,
            impratio=rng.choice([1, 3]),
            gravity=[rng.normal(), 0, -9.81],
            density=30 * in_fluid,
            viscosity=0.1 * in_fluid,
            wind=rng.normal(size=3),
            fricmix=rng.choice(["max", "min", "geometric"]),
        )
        floor = element(
            "geom", name="floor", type="plane", size=[5, 5, 1], conaffinity=3,
            euler=rng.uniform(-10, 10, 3) * self.chance(), **self.surface(),
        )  # fmt: skip
        post = element("geom", type="capsule", size=[0.05, 0.3], pos=[0.25, 0, 0])
        trees = [self.body(depth=2, is_root=True)]
        if self.is_explicit and self.chance():
            trees.append(self.body(depth=0, is_root=True))
        if seed % 2:
            post = element("body", post, name="mocap", mocap="true", quat=[5, 0, 1, 0])
        world = element(
            "worldbody", floor, post, element("site", name="hook", pos=[0, 0, 1]), *trees
        )
        parts = [self.contacts(), self.tendons(), self.equalities(), self.actuators()]
        self.xml = element("mujoco", option, world, *parts, self.sensors())
        self.model = mujoco.MjModel.from_xml_string(self.xml)

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def softness(self, suffix=""):
        rng = self.rng
        solref = [rng.uniform(0.007, 0.03), 1.1] if self.chance(0.8) else [-2000, -60]
        solimp = [rng.choice([0, 0.8]), 0.95, rng.choice([0, 0.002, 0.02]), rng.uniform(0.2, 0.8)]
        power = rng.choice([1, 2, 3]) if suffix else 2
        return {f"solref{suffix}": solref, f"solimp{suffix}": [*solimp, power]}

    def surface(self):
        rng = self.rng
        return {
            "condim": rng.choice([1, 3, 3, 4, 6]),
            "friction": rng.uniform(0.3, 1.2) * np.array([1, 0.02, 0.01]),
            "priority": rng.choice([0, 0, 1]),
            "margin": rng.choice([0, 0.01]),
            "gap": rng.choice([0, 0.02]),
            **self.softness(),
        }

    def joint(self, kind):
        rng, name = self.rng, f"joint{len(self.scalar_joints) + len(self.ball_joints)}"
        common = {"name": name, "type": kind, "pos": rng.uniform(-0.05, 0.05, 3)}
        common |= {"armature": rng.uniform(0.01, 0.05), "damping": rng.uniform(0, 0.5)}
        common |= {"frictionloss": 0.2 * self.chance(0.3)}
        if kind == "ball":
            self.ball_joints.append(name)
            if self.chance(0.7):
                common |= {"range": [0, 20], "margin": rng.choice([0, 0.02])}
            return element("joint", stiffness=rng.uniform(0, 2), **common, **self.softness("limit"))
        self.scalar_joints.append(name)
        reach = 15 if kind == "hinge" else 0.05
        if self.chance(0.7):
            common |= {"range": [-reach, reach], "margin": rng.choice([0, 0.01, 0.06])}
        if self.chance(0.3):
            common |= {"actuatorfrcrange": [-0.5, 1]}
        return element(
            "joint", axis=rng.normal(size=3), stiffness=rng.uniform(0, 5), ref=reach / 5,
            springref=reach / 2, **common, **self.softness("limit"),
        )  # fmt: skip

    def free_joint(self):
        self.free_joints.append(f"free{len(self.free_joints)}")
        return element("joint", name=self.free_joints[-1], type="free", stiffness=3 * self.chance())

    def body(self, depth, is_root=False):
        rng, name = self.rng, f"body{len(self.bodies)}"
        self.bodies.append(name)
        if is_root:
            joints = [self.free_joint()] if self.chance(0.7) else [self.joint("slide")]
        else:
            options = [["hinge"], ["hinge"], ["slide", "hinge"], ["ball"], []]
            kinds = options[rng.integers(5 if len(self.scalar_joints) > 1 else 3)]
            joints = [self.joint(kind) for kind in kinds]
        shape = rng.choice(["sphere", "capsule", "capsule", "box", "cylinder", "ellipsoid"])
        is_round = shape in ("sphere", "capsule")
        self.round_geoms += [name] * is_round
        geom = element(
            "geom", name=name, type=shape, size=rng.uniform(0.05, 0.13, 3), quat=rng.normal(size=4),
            pos=rng.uniform(-0.05, 0.05, 3), contype=1 if is_round else 2,
            conaffinity=int(is_round), **self.surface(),
        )  # fmt: skip
        site = element(
            "site", name=name, type=rng.choice(["sphere", "capsule", "box", "ellipsoid"]),
            size=rng.uniform(0.06, 0.2, 3), pos=rng.uniform(-0.05, 0.05, 3),
            quat=rng.normal(size=4),
        )  # fmt: skip
        children = [self.body(depth - 1) for _ in range(depth)]
        place = rng.uniform(-0.2, 0.2, 3) + np.array([0, 0, 0.35 * is_root])
        return element(
            "body", *joints, geom, site, *children, name=name, pos=place, quat=rng.normal(size=4)
        )

    def contacts(self):
        pair = element(
            "pair", geom1=self.bodies[2], geom2="floor", condim=self.rng.choice([3, 6]),
            friction=[0.9, 0.4, 0.01, 0.02, 0.005], margin=0.005, **self.softness(),
            solreffriction=[0.03, 1],
        )  # fmt: skip
        return element("contact", pair, element("exclude", body1="body1", body2="body3"))

    def tendons(self):
        forces = {"stiffness": 3, "damping": 0.2 * self.is_explicit}
        terms = [element("joint", joint=x, coef=self.rng.normal()) for x in self.scalar_joints[:2]]
        tendons = [
            element(
                "fixed", *terms, name="sum", range=[-0.1, 0.1], springlength=[0, 0.02], **forces
            )
        ]
        if self.has_cable:
            path = [element("site", site=name) for name in ("hook", "body2", "body4")]
            tendons.append(element("spatial", *path, range=[0, 1.2], margin=0.01, **forces))
        return element("tendon", *tendons)

    def equalities(self):
        first, second = self.scalar_joints[-2:]
        choices = [
            element("joint", joint1=first, joint2=second, polycoef=[0.01, 0.5, 0.2, 0, 0.1]),
            element("tendon", tendon1="sum", polycoef=[0.02, 0, 0, 0, 0], solref=[0.1, 1]),
            element("joint", joint1=first, active="false"),
        ]
        return element("equality", *(choice for choice in choices if self.chance()))

    def actuators(self):
        rng, joints = self.rng, self.scalar_joints
        return element(
            "actuator",
            element("motor", joint=rng.choice(joints), gear=2, ctrlrange=[-1, 1]),
            element(
                "position", name="servo", joint=rng.choice(joints), kp=5, kv=0.3, forcerange=[-2, 3]
            ),
            element(
                "general", joint=rng.choice(joints), gear=-1.5, dynprm=0.05, actrange=[-0.3, 0.4],
                dyntype=rng.choice(["integrator", "filter", "filterexact"]),
                gaintype="affine", gainprm=[1, 0.3, -0.1],
            ),
            element("position", tendon="sum", kp=2, kv=0.1 * self.is_explicit),
            *(
                element("motor", joint=joint, gear=rng.normal(size=6))
                for joint in self.ball_joints[:1] + self.free_joints[:1]
            ),
        )  # fmt: skip

    def sensors(self):
        rng, joint = self.rng, self.scalar_joints[0]
        sensors = [element("touch", site=name) for name in self.bodies]
        for kind in SITE_SENSORS[: 4 if self.has_cable else None]:
            sensors.append(element(kind, site=rng.choice(self.bodies), cutoff=20 * self.chance()))
        for kind in FRAME_SENSORS:
            target = {"objtype": rng.choice(["body", "xbody", "geom", "site"])}
            sensors.append(element(f"frame{kind}", objname=rng.choice(self.bodies), **target))
            if not kind.endswith("acc"):
                target |= {"reftype": rng.choice(["body", "site"]), "refname": "body2"}
                sensors.append(element(f"frame{kind}", objname=rng.choice(self.bodies), **target))
        deepest = {"reduce": "mindist", "data": "found dist pos normal"}
        sensors += [
            element("contact", geom1=rng.choice(self.bodies), geom2="floor", **deepest),
            element("contact", body2=rng.choice(self.bodies), **deepest),
            element("contact", subtree1="body1", num=2),
            element("magnetometer", site="body1"),
        ]
        sensors += [element(f"joint{x}", joint=joint) for x in ("pos", "vel", "actuatorfrc")]
        sensors += [element(f"tendon{x}", tendon="sum") for x in ("pos", "vel")]
        sensors += [element(f"actuator{x}", actuator="servo") for x in ("pos", "vel", "frc")]
        sensors += [element(f"subtree{x}", body="body1") for x in ("com", "linvel", "angmom")]
        sensors += [
            element(f"ball{x}", joint=y) for x in ("quat", "angvel") for y in self.ball_joints
        ]
        return element("sensor", *sensors, element("clock"))
