examples = {}
foreach name : ['autograd', 'curve', 'custom_op', 'from_pytorch', 'online', 'two_heads']
  examples += {name: executable(name, name + '.cpp', dependencies: gradus_dep)}
endforeach
if builds_lab
  foreach name : ['mlp', 'cnn', 'custom_rule', 'watch']
    examples += {name: executable(name, name + '.cpp', dependencies: gradus_lab_dep)}
  endforeach
endif
